"""Training the pretrained text detection models: `python -m recipes.text TRAIN_DIRECTORY`."""

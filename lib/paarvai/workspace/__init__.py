"""The store: schemas, collections, items, labels, model versions, jobs, users and the cache."""

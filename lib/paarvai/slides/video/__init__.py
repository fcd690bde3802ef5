"""Slide timelines of recordings: keyframe selection, tracking and Viterbi decoding."""

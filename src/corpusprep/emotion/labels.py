"""The two sets of basic emotions."""

PLUTCHIK = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
EKMAN = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
TAGS = (*PLUTCHIK, "neutral")  # what a tagger gives a probability for
EMOTION_COLUMNS = tuple(f"emotion_{emotion}" for emotion in PLUTCHIK)
TAG_COLUMNS = tuple(f"emotion_{tag}" for tag in TAGS)

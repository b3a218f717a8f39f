"""The two sets of basic emotions."""

PLUTCHIK = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
EKMAN = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
EMOTION_COLUMNS = tuple(f"emotion_{emotion}" for emotion in PLUTCHIK)

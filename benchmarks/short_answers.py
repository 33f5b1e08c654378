"""Short answers to 40 questions of the first LoCoMo chat, by the question's position. They are model-labelled."""

import re

SHORT_ANSWERS = {
    2: "adopt", 3: "trans", 8: "4 years|four years", 9: "ten years|10 years", 33: "seven|7 years",
    40: "mental health", 41: "self-care", 43: "adopt", 44: "LGBT", 48: "5 years|five years",
    49: "faith", 50: "Sweden", 51: "necklace", 52: "self-expression", 53: "marshmallow|hike|hiking",
    55: "counseling", 58: "safe", 60: "classics|educational", 61: "Charlotte", 62: "Becoming Nicole",
    63: "self-acceptance", 64: "running", 66: "mental health", 67: "pots", 72: "warmth",
    74: "LGBTQ center|unity", 75: "twice", 76: "meteor", 78: "daughter", 79: "Patterson",
    81: "guinea pig", 83: "slipper", 84: "horse", 85: "stained glass", 86: "rainbow",
    87: "Brave", 88: "Bach|Mozart", 89: "Sheeran", 99: "freedom", 101: "accident",
}  # fmt: skip


def gives_answer(text: str, position: int) -> bool:
    """Whether one of the accepted strings starts at a word of `text`, in any case."""
    return re.search(rf"\b(?:{SHORT_ANSWERS[position]})", text, re.IGNORECASE) is not None

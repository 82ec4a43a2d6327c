"""Serialises and parses random nested documents, and keeps none. Argument: how many.

Nearly every document takes the encoder and the parser down paths that are new.
"""

import json
import random
import sys

choices = random.Random(1)


def make_document(depth):
    if not depth or choices.random() < 0.15:
        return "x" * 600
    parts = [make_document(depth - 1) for _ in range(choices.choice((1, 1, 2)))]
    return parts if choices.random() < 0.5 else {str(i): part for i, part in enumerate(parts)}


for _ in range(int(sys.argv[1])):
    json.loads(json.dumps(make_document(24)))

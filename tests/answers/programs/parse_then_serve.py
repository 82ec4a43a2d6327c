"""Healthy: a slow start-up builds an index, which then only answers."""

import json
import time

index = {}
for shard in range(60):
    index[shard] = json.loads(json.dumps(["word" * 500] * 200))  # cause
    time.sleep(0.008)
for query in range(150):
    json.dumps(index[query % 60][:20])
    time.sleep(0.004)

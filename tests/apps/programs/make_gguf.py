"""Writes a small model of llama's architecture, with a vocabulary of bytes, to the path given.

A second argument gives it another width.
"""

import sys

import gguf
import numpy

WIDTH = int(sys.argv[2]) if sys.argv[2:] else 256
LAYERS, HIDDEN, HEADS = 4, 3 * WIDTH, WIDTH // 64
SPECIAL = {
    "<unk>": gguf.TokenType.UNKNOWN,
    "<s>": gguf.TokenType.CONTROL,
    "</s>": gguf.TokenType.CONTROL,
}
TOKENS = {**SPECIAL, **{f"<0x{byte:02X}>": gguf.TokenType.BYTE for byte in range(256)}}
LAYER = {
    "attn_norm": (WIDTH,),
    **dict.fromkeys(["attn_q", "attn_k", "attn_v", "attn_output"], (WIDTH, WIDTH)),
    "ffn_norm": (WIDTH,),
    "ffn_gate": (HIDDEN, WIDTH),
    "ffn_up": (HIDDEN, WIDTH),
    "ffn_down": (WIDTH, HIDDEN),
}
SHAPES = {
    "token_embd": (len(TOKENS), WIDTH),
    **{f"blk.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in LAYER.items()},
    "output_norm": (WIDTH,),
    "output": (len(TOKENS), WIDTH),
}

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_block_count(LAYERS)
writer.add_context_length(2048)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(HIDDEN)
writer.add_head_count(HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list(list(TOKENS))
writer.add_token_types(list(TOKENS.values()))
writer.add_token_scores([0.0] * len(TOKENS))
for name, shape in SHAPES.items():
    kind = numpy.float16 if len(shape) == 2 else numpy.float32
    writer.add_tensor(f"{name}.weight", numpy.full(shape, 0.01, kind))
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()

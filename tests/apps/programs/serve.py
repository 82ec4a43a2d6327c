"""Answers requests with GPT-2, and keeps the keys and values of each, or of the last few."""

import sys

import torch
from transformers import GPT2Config, GPT2LMHeadModel


class Server:
    def __init__(self, most):
        config = GPT2Config(n_layer=3, n_embd=256, n_head=4, vocab_size=1000)
        self.model, self.conversations, self.most = GPT2LMHeadModel(config).cuda().eval(), {}, most

    @torch.no_grad()
    def answer(self, user):
        tokens = torch.ones(2, 512, dtype=torch.long, device="cuda")
        self.conversations[user] = self.model(tokens, use_cache=True).past_key_values
        if len(self.conversations) > self.most:
            del self.conversations[next(iter(self.conversations))]


def main():
    server = Server(int(sys.argv[1]))
    for request in range(100):
        server.answer(f"user {request}")


main()

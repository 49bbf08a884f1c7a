"""A small minGRU learns on packed sequences, and then decodes them a token at a time.

Tokens 0 to 3 are symbols, and the rest are noise. At each step the model must name the last symbol
of its own sequence, or say that there has been none.
"""

import torch

import upsweep

SYMBOLS, TOKENS, CHANNELS, SEQUENCES = 4, 24, 32, 16
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class MinGru(torch.nn.Module):  # type: ignore[misc]
    """Its gate and its candidate depend on the token alone, so the state is a linear recurrence."""

    def __init__(self) -> None:
        super().__init__()
        self.gates = torch.nn.Parameter(torch.randn(TOKENS, CHANNELS))
        self.candidates = torch.nn.Parameter(torch.randn(TOKENS, CHANNELS))
        self.start = torch.nn.Parameter(torch.zeros(CHANNELS))
        self.read_out = torch.nn.Linear(CHANNELS, SYMBOLS + 1)

    def steps(self, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        gates = self.gates.sigmoid()
        return (1 - gates)[tokens], (gates * self.candidates)[tokens]

    def states(self, tokens: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
        a, b = self.steps(tokens)
        return upsweep.linear_recurrence(
            a, b, 0, offsets=offsets, initial=self.start, sequential=True
        )

    def decode(self, token: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        a, b = self.steps(token[None])
        _, final = upsweep.linear_recurrence(
            a, b, 0, initial=state, return_final=True, sequential=True
        )
        return final


def packed_batch() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Tokens, offsets and answers."""
    lengths = torch.randint(1, 60, (SEQUENCES,), device=DEVICE)
    offsets = upsweep.cumsum(lengths, include_initial=True)
    tokens = torch.randint(TOKENS, (int(offsets[-1]),), device=DEVICE)
    places = torch.where(tokens < SYMBOLS, torch.arange(len(tokens), device=DEVICE), -1)
    last = upsweep.cummax(places, offsets=offsets)
    return tokens, offsets, torch.where(last < 0, SYMBOLS, tokens[last])


def main() -> None:
    torch.manual_seed(0)
    model = MinGru().to(DEVICE)
    optimiser = torch.optim.Adam(model.parameters(), 0.1)
    for _ in range(150):
        tokens, offsets, answers = packed_batch()
        logits = model.read_out(model.states(tokens, offsets))
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits, answers).backward()
        optimiser.step()

    with torch.no_grad():
        tokens, offsets, answers = packed_batch()
        states = model.states(tokens, offsets)
        accuracy = (model.read_out(states).argmax(1) == answers).float().mean()
        print(f"It names {accuracy:.1%} of {len(tokens)} symbols.")
        assert accuracy > 0.99

        for first, end in zip(offsets.tolist(), offsets[1:].tolist(), strict=False):
            state = model.start
            for step in range(first, end):
                state = model.decode(tokens[step], state)
                assert torch.equal(state, states[step])
        print("Decoding gives the same states, bit for bit.")


if __name__ == "__main__":
    main()

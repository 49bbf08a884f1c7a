"""Renders rays that each have their own number of samples, and fits those to an image."""

import torch

import upsweep

RAYS = 4096
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def render(opacity: torch.Tensor, colour: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    """The samples of all the rays follow each other, and the offsets say where each ray begins."""
    # The share of the light that gets past the samples in front. It may be exactly 0.
    transmittance = upsweep.cumprod(1 - opacity, exclusive=True, offsets=offsets)
    seen = (transmittance * opacity)[:, None] * colour
    # The final state of a sum is its total, which is 0 for a ray that has no samples.
    _, pixels = upsweep.linear_recurrence(1, seen, 0, offsets=offsets, return_final=True)
    return pixels


def main() -> None:
    torch.manual_seed(0)
    counts = torch.randint(0, 40, (RAYS,), device=DEVICE)
    offsets = upsweep.cumsum(counts, include_initial=True)
    colour = torch.rand(int(offsets[-1]), 3, device=DEVICE)
    image = render(torch.rand_like(colour[:, 0]) ** 4, colour, offsets)

    opacity = torch.full_like(colour[:, 0], 0.1, requires_grad=True)
    optimiser, errors = torch.optim.Adam([opacity], 0.01), []
    for _ in range(100):
        errors.append((render(opacity, colour, offsets) - image).square().mean())
        optimiser.zero_grad()
        errors[-1].backward()
        optimiser.step()
        opacity.detach().clamp_(0, 1)
    print(f"The mean squared error went from {errors[0]:.1e} to {errors[-1]:.1e}.")
    assert errors[-1] < errors[0] / 50


if __name__ == "__main__":
    main()

"""The one decoder: greedy, beam search and sampling over a shared cache."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mhqg_lib.engine.backbone import Backbone, Cache, Memory
from mhqg_lib.engine.batching import Item
from mhqg_lib.engine.settings import Decoding

Tokens = list[int]


class _Frontier:
    """The questions under way: `width` rows for each example that is still being decoded."""

    def __init__(self, model: Backbone, memory: Memory, settings: Decoding) -> None:
        self.model, self.width = model, settings.width
        self.memory, self.cache = memory, Cache(settings.max_tokens)
        self.examples = list(range(len(memory.padding)))
        start = model.config.decoder_start_token_id
        self.tokens = torch.full((len(self.examples), self.width, 1), start, device=model.device)

    def next_logits(self) -> Tensor:
        """[examples, width, vocabulary]"""
        states = self.model.run_decoder(self.tokens[:, :, -1].reshape(-1, 1), self.memory, self.cache)
        return self.model.logits(states.view(len(self.examples), self.width, -1))

    def append(self, tokens: Tensor, parents: Tensor | None = None) -> None:
        """Add a token to each row; in beam search, to a copy of the row that `parents` names."""
        if parents is not None:
            self.tokens = self.tokens.take_along_dim(parents[:, :, None], dim=1)
            self._select_rows(torch.arange(len(parents), device=parents.device), parents)
        self.tokens = torch.cat([self.tokens, tokens[:, :, None]], dim=2)

    def drop(self, done: list[bool]) -> Tensor | slice:
        """Forget finished examples once they are worth a copy of the memory. Returns what was kept."""
        if 5 * sum(done) < len(done):
            return slice(None)
        places = [place for place, finished in enumerate(done) if not finished]
        kept = torch.tensor(places, device=self.tokens.device)
        self.examples = [self.examples[place] for place in places]
        self.memory, self.tokens = self.memory.select(kept), self.tokens[kept]
        self._select_rows(kept, torch.arange(self.width, device=kept.device))
        return kept

    def _select_rows(self, examples: Tensor, rows: Tensor) -> None:
        self.cache.select((examples[:, None] * self.width + rows).flatten())


def decode(
    model: Backbone, items: Sequence[Item], settings: Decoding, seed: int = 0, memory: Memory | None = None
) -> list[list[Tokens]]:
    """`settings.width` outputs for each item of one batch (beams best first), each with its end token."""
    with torch.no_grad():
        frontier = _Frontier(model, memory or model.encode(items), settings)
        if settings.beams > 1:
            return _beam_search(frontier, settings)
        draws = _draws(items, settings, seed).to(model.device) if settings.samples else None
        return _token_by_token(frontier, settings, draws)


def _draws(items: Sequence[Item], settings: Decoding, seed: int) -> Tensor:
    """Uniform numbers [examples, samples, steps] seeded by each source, so that its batch does not matter."""
    shape = (settings.samples, settings.max_tokens)
    seeds = [[seed, zlib.crc32(str(item.source).encode())] for item in items]
    return torch.from_numpy(np.stack([np.random.default_rng(s).random(shape, np.float32) for s in seeds]))


def sampling_weights(logits: Tensor, settings: Decoding) -> Tensor:
    """Probabilities at the temperature, with zeros for the tokens that `top_p` and `epsilon` rule out."""
    weights = (logits / settings.temperature).softmax(-1)
    if settings.top_p < 1:
        ranked = weights.sort(descending=True).values
        last = (ranked.cumsum(-1) - ranked < settings.top_p).sum(-1, keepdim=True) - 1
        weights = weights * (weights >= ranked.gather(-1, last))
        weights = weights / weights.sum(-1, keepdim=True)
    if settings.epsilon:
        weights = weights * (weights >= weights.amax(-1, keepdim=True).clamp(max=settings.epsilon))
    return weights


def _token_by_token(frontier: _Frontier, settings: Decoding, draws: Tensor | None) -> list[list[Tokens]]:
    end = frontier.model.config.eos_token_id
    outputs: dict[int, list[Tokens]] = {}
    for step in range(settings.max_tokens):
        logits = frontier.next_logits()
        if draws is None:
            frontier.append(logits.max(-1).indices)
        else:
            totals = sampling_weights(logits, settings).cumsum(-1)
            points = (1 - draws[frontier.examples, :, step, None]) * totals[..., -1:]
            frontier.append(torch.searchsorted(totals, points)[..., 0])
        written = frontier.tokens[:, :, 1:]
        done = ((written == end).any(-1).all(-1) | (step + 1 == settings.max_tokens)).tolist()
        for place, example in enumerate(frontier.examples):
            if done[place] and example not in outputs:
                rows = written[place].tolist()
                outputs[example] = [row[: row.index(end) + 1] if end in row else row for row in rows]
        if all(done):
            break
        frontier.drop(done)
    return [outputs[example] for example in sorted(outputs)]


def _beam_search(frontier: _Frontier, settings: Decoding) -> list[list[Tokens]]:
    """Beam search with the stopping rule of `transformers` at `early_stopping=False`."""
    end, beams = frontier.model.config.eos_token_id, settings.beams
    finished: list[list[tuple[float, Tokens]]] = [[] for _ in frontier.examples]
    closed: set[int] = set()
    scores = torch.full(frontier.tokens.shape[:2], -1e9, device=frontier.tokens.device)
    scores[:, 0] = 0  # all beams start equal, so only the first may branch
    for length in range(1, settings.max_tokens + 1):
        # Twice the beams, since up to half of the best continuations may be the end token.
        log_probs, tokens = frontier.next_logits().log_softmax(-1).topk(2 * beams)
        totals, picks = (scores[:, :, None] + log_probs).flatten(1).topk(2 * beams)
        parents, tokens = picks // (2 * beams), tokens.flatten(1).gather(1, picks)
        ends = (tokens == end) | (length == settings.max_tokens)
        penalty = length**settings.length_penalty
        for place, rank in ends[:, :beams].nonzero().tolist():
            if (example := frontier.examples[place]) not in closed:
                text = [*frontier.tokens[place, parents[place, rank], 1:].tolist(), int(tokens[place, rank])]
                found = [*finished[example], (float(totals[place, rank]) / penalty, text)]
                finished[example] = sorted(found, key=lambda pair: -pair[0])[:beams]
        scores, ranks = totals.masked_fill(ends, -torch.inf).topk(beams)
        for example, best in zip(frontier.examples, scores[:, 0].tolist(), strict=True):
            if len(finished[example]) == beams and best / penalty <= finished[example][-1][0]:
                closed.add(example)
        done = [example in closed for example in frontier.examples]
        if all(done):
            break
        frontier.append(tokens.gather(1, ranks), parents.gather(1, ranks))
        scores = scores[frontier.drop(done)]
    return [[text for _, text in found] for found in finished]

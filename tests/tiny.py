"""Small things that many tests need."""

import random

from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item, target_tokens
from mhqg_lib.engine.pretrained import load_model
from mhqg_lib.engine.settings import Training
from mhqg_lib.engine.training import Trainer
from mhqg_lib.runs.profiles import load_params
from mhqg_lib.runs.run import Run

FAMILIES = ["tiny-random-t5", "tiny-random-bart"]


def random_items(count, seed=0):
    """Sources of mixed length, each with its first few tokens as the target."""
    rng = random.Random(seed)
    sources = [[rng.randrange(3, 12) for _ in range(rng.randrange(6, 40))] for _ in range(count)]
    return [Item([*source, 1], [*source[: rng.randrange(1, 6)], 1]) for source in sources]


def trainer(family="tiny-random-t5", seed=0, **settings):
    model = Backbone(load_model(family))

    def loss(part, batch):
        return {"question": model.nll(part).sum() / target_tokens(batch)}

    return Trainer(model, loss, Training(**{"precision": "fp32", "learning_rate": 1e-2} | settings), seed)


def largest_difference(a, b):
    pairs = zip(a.parameters(), b.parameters(), strict=True)
    return max(float((x - y).detach().abs().max()) for x, y in pairs)


def smoke_run(folder, **changes):
    """The smoke profile in `folder`. In a name, `__` stands for a dot."""
    changes = {name.replace("__", "."): value for name, value in changes.items()}
    return Run(load_params("smoke", {"out": folder} | changes))

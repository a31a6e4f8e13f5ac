"""The indexes of a queue's reservations say what a pass over all of them would."""

import random

from plugins.plugin_utils._scheduler.reservations import Reservations, ReservingWorkload
from tests.unit.plugin_utils._scheduler.clusters import seeded

GPU, CPU = ("a", "gpu"), ("a", "cpu")


@seeded(20)
def test_the_indexes_follow_every_change(seed):
    pick, kept = random.Random(seed), Reservations()
    for number in range(60):
        if kept and pick.random() < 0.4:
            kept.release(pick.choice(kept))
        else:
            usage = {key: pick.randrange(4) for key in pick.sample([GPU, CPU], pick.randint(1, 2))}
            stays, priority, queued_at = pick.random() < 0.8, pick.randrange(3), pick.randrange(9)
            kept.reserve(ReservingWorkload(stays, priority, -number, "", str(number), "queue", queued_at, usage))
        users = [each for each in sorted(kept) if GPU in each.usage]
        assert kept.using((GPU,)) == users
        assert not users or kept.least((GPU,), CPU) == min(each.usage.get(CPU, 0) for each in users)
        assert kept.has_newer(1, 4) == any(each.priority == 1 and each.queued_at > 4 for each in kept)
        for all_evicted in (False, True):
            counted = [each for each in users if each.priority <= 1 or (all_evicted and not each.not_evicted)]
            assert kept.usage_up_to(1, GPU, all_evicted) == sum(each.usage[GPU] for each in counted)

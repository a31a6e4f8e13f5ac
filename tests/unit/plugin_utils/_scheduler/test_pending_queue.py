"""Who is the head of a queue."""

from plugins.plugin_utils._scheduler.pending_queue import PendingQueue, QueuedWorkload

OLD, YOUNG = (QueuedWorkload(0, age, "", f"small-{age}", (0, 0)) for age in (1, 3))
OTHER = QueuedWorkload(0, 4, "", "large", (0, 1))
URGENT = QueuedWorkload(-10, 9, "", "urgent", (10, 0))


def queue_of(*workloads):
    queue = PendingQueue()
    for workload in workloads:
        queue.add(workload)
    return queue


def drained(queue):
    heads = []
    while head := queue.head():
        heads.append(head)
        queue.remove(head)
    return heads


def test_priority_goes_before_age():
    assert drained(queue_of(OTHER, YOUNG, URGENT, OLD)) == [URGENT, OLD, YOUNG, OTHER]


def test_an_inadmissible_workload_sits_out_until_it_is_requeued():
    queue = queue_of(OLD, YOUNG, OTHER)
    queue.mark_inadmissible(OLD, with_equals=False)
    assert drained(queue.copy()) == [YOUNG, OTHER]
    queue.requeue_inadmissible()
    assert drained(queue) == [OLD, YOUNG, OTHER]


def test_equals_can_become_inadmissible_together():
    queue = queue_of(OLD, YOUNG, OTHER)
    queue.mark_inadmissible(OLD, with_equals=True)
    assert (drained(queue), queue.no_fit_hashes) == ([OTHER], {OLD.scheduling_hash})


def test_a_whole_backlog_sits_out_and_returns_in_order():
    queue = queue_of(OLD, OTHER, URGENT)
    queue.mark_all_inadmissible(with_equals=True)
    assert (queue.head(), len(queue.no_fit_hashes)) == (None, 3)
    queue.add(YOUNG)
    queue.requeue_inadmissible()
    assert (drained(queue), queue.no_fit_hashes) == ([URGENT, OLD, YOUNG, OTHER], set())


def test_a_preemptor_stays_the_head():
    queue = queue_of(YOUNG, URGENT)
    queue.preemptor = YOUNG
    assert drained(queue) == [YOUNG, URGENT]

"""Count the words of the input. Each word has an owner, which adds up what the tasks found.

bspctl submit wordcount.py --input books --tasks 4
"""

from collections import Counter

import lockstep


def run(peer: lockstep.Peer) -> None:
    """Write each word that this task owns, with its count."""
    found = Counter(word for line in peer.lines for word in line.split())
    counts: lockstep.Queue[tuple[str, int]] = peer.queue("counts")
    for word, n in found.items():
        counts.send(hash(word) % peer.size, (word, n))
    peer.sync()

    totals: Counter[str] = Counter()
    for _sender, (word, n) in counts:
        totals[word] += n
    for word in sorted(totals):
        peer.print(word, totals[word], sep="\t")


if __name__ == "__main__":
    lockstep.main(run)

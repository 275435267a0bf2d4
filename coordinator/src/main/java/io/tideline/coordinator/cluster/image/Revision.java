package io.tideline.coordinator.cluster.image;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.stream.Stream;

/**
 * The version of the stored metadata, with its recent history. Every transaction of a controller raises it. The number
 * alone would not show that ZooKeeper was restored from a backup, because a broker that has not noticed may write past
 * it again. So it keeps the latest terms too, as a log keeps its leader epochs.
 *
 * @param terms oldest first
 * @param recoveredAt the number that the last {@code cluster recover} went on from, or 0. It is far above all earlier
 *     ones.
 */
public record Revision(long number, List<Term> terms, long recoveredAt) {
    public static final Revision NONE = new Revision(0, List.of(), 0);

    private static final int MAX_TERMS = 32;

    /** A run of revisions from one writer. No other writer has its id, whatever ZooKeeper has forgotten. */
    public record Term(String id, long first) {}

    /** What became of a revision that a broker has seen. */
    public enum Status {
        /** The revision that the broker saw is in this one's history. */
        KEPT,
        /** An operator has recovered the cluster from a copy that lacked it. */
        SUPERSEDED,
        /** ZooKeeper has lost it, as after a restore from a backup. */
        LOST
    }

    public Revision next(String termId) {
        return new Revision(number + 1, termsWith(termId), recoveredAt);
    }

    /** The first revision of a tree that is rebuilt from this one. */
    public Revision recovered(String termId, long newNumber) {
        return new Revision(newNumber, termsWith(termId), newNumber);
    }

    public Status statusOf(Revision seen) {
        if (seen.terms.isEmpty() || includes(seen.lastTermId(), seen.number)) {
            return Status.KEPT;
        }
        return seen.number < recoveredAt ? Status.SUPERSEDED : Status.LOST;
    }

    /** A revision from before the oldest term that is remembered counts as included. */
    private boolean includes(String termId, long revision) {
        long end = number;
        for (Term term : Lists.reverse(terms)) {
            if (revision >= term.first()) {
                return revision <= end && term.id().equals(termId);
            }
            end = term.first() - 1;
        }
        return !terms.isEmpty();
    }

    private String lastTermId() {
        return terms.get(terms.size() - 1).id();
    }

    private List<Term> termsWith(String termId) {
        if (!terms.isEmpty() && lastTermId().equals(termId)) {
            return terms;
        }
        return Stream.concat(
                        terms.stream().skip(Math.max(0, terms.size() + 1 - MAX_TERMS)),
                        Stream.of(new Term(termId, number + 1)))
                .toList();
    }
}

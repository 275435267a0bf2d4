package io.tideline.sim;

/** A rule that must hold whatever the faults. A workload with rules of its own declares them beside its checks. */
record Invariant(String name) {
    static final Invariant NO_ACKED_LOSS = new Invariant("no acked record is lost");
    static final Invariant NO_READ_IS_CUT = new Invariant("no consumer saw what was later cut");
    static final Invariant REPLICAS_AGREE = new Invariant("replicas agree below the high watermark");
    static final Invariant ONE_LEADER = new Invariant("one leader for each epoch");
    static final Invariant ONCE_IN_ORDER = new Invariant("no duplicates or reordering");
    static final Invariant CONVERGES = new Invariant("the cluster converges once faults stop");

    AssertionError broken(String evidence) {
        return new AssertionError("Broken: \"" + name + "\". " + evidence);
    }
}

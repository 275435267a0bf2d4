package io.tideline.chaos.workload.bank;

import java.util.BitSet;

/** What the workers know of each transaction, in two bits. Safe for any thread. */
final class KnownOutcomes {
    private final BitSet mayBeCommitted = new BitSet();
    private final BitSet committed = new BitSet();
    private int begun;

    /** Returns the new transaction's number. */
    synchronized int begin() {
        return begun++;
    }

    /** Call it before the commit is sent, since a reader may see its effect before the worker gets the response. */
    synchronized void onCommitting(int transaction) {
        mayBeCommitted.set(transaction);
    }

    synchronized void onCommitted(int transaction) {
        committed.set(transaction);
    }

    /** The producer said that the commit had certainly failed. */
    synchronized void onRefused(int transaction) {
        mayBeCommitted.clear(transaction);
    }

    synchronized boolean mayBeCommitted(int transaction) {
        return mayBeCommitted.get(transaction);
    }

    synchronized BitSet committed() {
        return (BitSet) committed.clone();
    }
}

package io.tideline.chaos.workload.group;

import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A place in the group, which one member after another takes for a few seconds. Belongs to one thread. */
final class MemberSlot implements AutoCloseable {
    private final Supplier<CheckedMember> newMember;
    private final long termNanos;
    private @Nullable CheckedMember member;
    private long joinedAt;
    private boolean pastMidterm;

    MemberSlot(Supplier<CheckedMember> newMember, Duration term) {
        this.newMember = newMember;
        this.termNanos = term.toNanos();
    }

    void step() {
        if (member == null) {
            member = newMember.get();
            member.join();
            joinedAt = System.nanoTime();
            pastMidterm = false;
        }
        member.step();
        long served = System.nanoTime() - joinedAt;
        if (served >= termNanos) {
            close();
        } else if (served >= termNanos / 2 && !pastMidterm) {
            pastMidterm = true;
            member.stallIfInclined();
        }
    }

    @Override
    public void close() {
        if (member != null) {
            member.close();
            member = null;
        }
    }
}

package io.tideline.coordinator.group;

import io.tideline.model.Failure;
import io.tideline.v1.ErrorCode;
import java.util.concurrent.atomic.AtomicLong;

/** The memory budget of one group's members, within a limit for the whole broker. */
public final class Allowance {
    private static final long MAX_BROKER_BYTES = 128 << 20;

    private final String group;
    private final long maxBytes;
    private final AtomicLong brokerBytes;
    private long bytes;

    /** @param brokerBytes what all groups of this protocol on this broker hold */
    public Allowance(String group, long maxBytes, AtomicLong brokerBytes) {
        this.group = group;
        this.maxBytes = maxBytes;
        this.brokerBytes = brokerBytes;
    }

    /**
     * @throws Failure if the members may not take this much more memory
     */
    public void checkRoomFor(long growth) {
        if (growth > 0 && (bytes + growth > maxBytes || brokerBytes.get() + growth > MAX_BROKER_BYTES)) {
            throw new Failure(
                    ErrorCode.GROUP_FULL,
                    "Group '%s' has no room. Members and their metadata may take %d MiB in a group, and %d MiB on a broker."
                            .formatted(group, maxBytes >> 20, MAX_BROKER_BYTES >> 20));
        }
    }

    /** Accounts for memory without refusing it, since members that an earlier coordinator admitted must be loaded. */
    public void charge(long change) {
        bytes += change;
        brokerBytes.addAndGet(change);
    }

    public void setTo(long total) {
        charge(total - bytes);
    }
}

package io.tideline.coordinator.group.consumer;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.HashMap;
import java.util.Map;

/**
 * The guard that keeps each member's requests of one kind in the order in which they were sent. An attempt that the
 * member gave up on can still arrive over its old connection, and would undo a later request. This state is not stored.
 */
final class RequestSequencer {
    private static final long UNCOUNTED = 0;

    private final String group;
    private final Map<String, Long> latest = new HashMap<>();

    RequestSequencer(String group) {
        this.group = group;
    }

    /**
     * @throws ApiException if a later request has been accepted
     */
    void check(String member, long serial) {
        long taken = latest.getOrDefault(member, UNCOUNTED);
        if (serial != UNCOUNTED && serial < taken) {
            throw new ApiException(
                    ErrorCode.STALE_MEMBER_EPOCH,
                    "Request %d of member '%s' of group '%s' came after its request %d. Nothing was changed."
                            .formatted(serial, member, group, taken));
        }
    }

    void onTaken(String member, long serial) {
        if (serial != UNCOUNTED) {
            latest.put(member, serial);
        }
    }

    /** Sets the floor for a member that has none: an earlier coordinator may have accepted any request below this. */
    void assumeIfUnknown(String member, long serial) {
        if (!latest.containsKey(member)) {
            onTaken(member, serial);
        }
    }

    void forget(String member) {
        latest.remove(member);
    }
}

package io.tideline.coordinator.cluster.view;

import java.util.OptionalLong;
import java.util.Set;

/**
 * What the controller has made of a broker's registration. An admission or a handover is written only after
 * every partition state that follows from it, so whoever sees it has seen those too.
 *
 *
 * @param directories the ids of the log directories that the admitted run had. Empty below feature level 2.
 */
public record Member(int id, long epoch, String incarnation, Status status, Set<String> directories) {
    public enum Status {
        ACTIVE,
        /** It has been relieved of every partition that another broker could take. */
        STOPPING,
        /** Its peers took it for dead. It must register again to count. */
        FENCED,
        GONE
    }

    /**
     * Whether a registration is of this member's run, or follows its clean stop, and so has all that this run wrote. A
     * clean stop of any other run may hide a crash before it.
     */
    public boolean isContinuedBy(Registration registration) {
        return incarnation.equals(registration.incarnation())
                || registration.cleanEpoch().equals(OptionalLong.of(epoch));
    }

    public Member withStatus(Status next) {
        return new Member(id, epoch, incarnation, next, directories);
    }
}

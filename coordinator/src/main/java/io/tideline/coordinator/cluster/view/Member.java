package io.tideline.coordinator.cluster.view;

/**
 * What the controller has made of a broker's registration. An admission or a handover is written only after
 * every partition state that follows from it, so whoever sees it has seen those too.
 */
public record Member(int id, long epoch, String incarnation, Status status) {
    public enum Status {
        ACTIVE,
        /** It has been relieved of every partition that another broker could take. */
        STOPPING,
        /** Its peers took it for dead. It must register again to count. */
        FENCED,
        GONE
    }
}

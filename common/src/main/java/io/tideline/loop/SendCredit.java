package io.tideline.loop;

/** Space in a stream's outgoing buffer, claimed before records are read for it. Any thread may use it. */
public interface SendCredit {
    /**
     * @param onRoom if there is no room now, runs on the stream's loop once there is, or never if the stream ends first
     */
    boolean reserve(int bytes, Runnable onRoom);

    /** Call it when the read is over, whatever the read found. */
    void unreserve(int bytes);
}

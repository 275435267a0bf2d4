package io.tideline.testkit;

import java.time.Duration;

/**
 * One broker of a {@link TidelineCluster}, and the faults that it can have. A fault is in force when its method returns,
 * and {@link TidelineCluster#heal} ends them all. Any thread may call it. Applications do not implement this interface.
 *
 * <p>With three or more brokers, the others take over from a killed broker at once, and from a paused or isolated one
 * after {@code broker.session.timeout.ms}, which is a second here.
 */
public interface TestBroker {
    int id();

    /** False from a kill or stop until the restart. A paused broker is running. */
    boolean isRunning();

    /**
     * Ends the broker as {@code kill -9} does. Its connections break, it hands nothing over and flushes nothing, and its
     * next start recovers its logs.
     *
     * @throws IllegalStateException if it is not running
     */
    void kill();

    /**
     * Ends the broker as SIGTERM does: it hands its partitions over, and closes its logs.
     *
     * @throws IllegalStateException if it is not running
     */
    void stop();

    /**
     * Starts the broker with its data and on the same ports, after a {@link #stop} if it is running. Returns when it is
     * in the cluster again. It ends the broker's other faults first.
     */
    void restart();

    /**
     * Freezes the broker, as a long garbage collection does. Its connections stay open, and what is sent to it waits.
     *
     * @throws IllegalStateException if it is not running
     */
    void pause();

    /** Ends a {@link #pause}, if there is one. */
    void resume();

    /**
     * Cuts the broker off from the other brokers and ZooKeeper. Clients still reach it, and it goes on believing that it
     * leads. So it acknowledges writes with {@code acks=1} that are then lost, and none with {@code acks=all}.
     */
    void isolate();

    /** Makes all that the broker sends to clients arrive this much later. It replaces an earlier delay, and zero ends it. */
    void delay(Duration delay);

    /**
     * Loses the next acks of writes that this broker has stored. In place of each, the client's connection breaks, so
     * the client cannot know that the write succeeded. A producer that sends it again without idempotence stores it twice.
     *
     * <p>An ack is a response to a produce request, which may cover several records. Responses that hold only errors
     * pass. It works on Kafka's protocol and on gRPC, but not through TLS.
     *
     * @param count replaces what is left of an earlier count
     */
    void dropNextAcks(int count);

    /** How many acks of this broker have been dropped since the cluster started. */
    int droppedAcks();
}

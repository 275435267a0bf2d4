package io.tideline.it.kafka.differential;

import io.tideline.testkit.cluster.Ports;
import java.io.IOException;

/** The processes of one of the two clusters. */
interface Brokers {
    Ports ports();

    /** In good order, so that its partitions are handed over. */
    void stop(int id) throws IOException, InterruptedException;

    void start(int id) throws IOException, InterruptedException;
}

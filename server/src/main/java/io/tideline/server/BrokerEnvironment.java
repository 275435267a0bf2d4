package io.tideline.server;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.LocalDisk;
import io.tideline.model.Address;
import io.tideline.server.memory.MemoryPlan;
import java.util.Map;
import java.util.Optional;

/**
 * What a broker takes from the program that runs it. No setting reaches these, so they are for a program that embeds
 * brokers.
 *
 * @param memory this broker's part of the JVM
 */
public record BrokerEnvironment(MemoryPlan memory, Disk disk, Optional<Proxies> proxies) {

    /**
     * The proxies that hold the addresses in {@code listeners}. The broker's gRPC and Kafka listeners then take any
     * free ports.
     */
    public interface Proxies {
        /** Takes the port of each of those listeners, by name, before the broker calls anybody. */
        void onListening(Map<String, Integer> ports);

        /** Returns where to connect in order to reach another broker. It must not block. */
        Address routeTo(Address advertised);
    }

    /** The environment of a broker that has the process to itself. */
    public static BrokerEnvironment ofThisProcess() {
        return new BrokerEnvironment(MemoryPlan.ofThisJvm(), new LocalDisk(), Optional.empty());
    }
}

package io.tideline.chaos.load;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A client library, connected to a cluster, cut down to what a load needs. */
public interface Driver {
    Writer openWriter(String topic);

    /** Reads every partition from its start. */
    Reader openReader(String topic);

    interface Writer extends AutoCloseable {
        /**
         * Connects to every partition's leader, by writing an empty value (a greeting) there and waiting for its ack.
         */
        void greet(int partitions);

        void sendTo(int partition, byte[] value, Outcome outcome);

        /** The arrays may be reused once this returns. */
        void send(byte @Nullable [] key, byte[] value, Outcome outcome);

        /** Returns when every earlier send has its outcome. */
        void flush();

        @Override
        void close();
    }

    interface Outcome {
        /** @param failure null if the record was acknowledged */
        void completed(@Nullable Throwable failure);
    }

    interface Reader extends AutoCloseable {
        void poll(Duration timeout, Sink sink);

        /** Asks the cluster whether it holds nothing more. */
        boolean isAtEnd();

        @Override
        void close();
    }

    interface Sink {
        void accept(int partition, byte @Nullable [] key, byte @Nullable [] value);
    }
}

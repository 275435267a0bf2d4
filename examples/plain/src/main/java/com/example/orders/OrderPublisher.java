package com.example.orders;

import java.util.concurrent.ExecutionException;

/** The part of a shop that writes its orders to Kafka. */
public interface OrderPublisher extends AutoCloseable {
    String TOPIC = "orders";

    /** Returns once the order is stored. */
    void publish(String order) throws ExecutionException, InterruptedException;

    @Override
    void close();
}

package io.tideline.server.memory;

import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.server.memory.MemoryPlan.Budget;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * The memory that the clients of all listeners hold in a broker. Connections from other brokers do not count.
 *
 * <p>Requests, batches that wait to be appended, and responses each have a fifth of {@link Budget#CLIENT_BUFFERS}, so
 * stalled consumers take nothing from producers. The other two fifths let a request and a response with the largest
 * batch pass. Where waiting frees memory, clients wait. Where it would not, because they have stalled or are all in the middle
 * of a message, connections are closed.
 *
 * <p>Thread-safe. This object is the lock for its shares, and for every {@link ConnectionMemory}.
 */
public final class ClientMemory {
    /** How often {@link #sweep} must be called. */
    public static final long SWEEP_INTERVAL_MS = 100;

    /** Allows for what a message holds besides its batch. */
    private static final long HEADER_BYTES = 64 << 10;

    /** The default of {@code socket.request.max.bytes}. */
    private static final long USUAL_MAX_REQUEST_BYTES = 100 << 20;

    final BudgetShare requests;
    final BudgetShare batches;
    final BudgetShare responses;
    final BudgetShare entries;
    final ReadAdmission reads;

    private final MemoryPlan plan;
    private final AtomicLong connections = new AtomicLong();
    private final long oversizeBytes;
    private final long oversizeRequestBytes;

    /** @param maxRequestBytes the operator's own size for the share of requests */
    public ClientMemory(MemoryPlan plan, Optional<Long> maxRequestBytes, LongSupplier nanoTime) {
        long fifth = plan.bytesFor(Budget.CLIENT_BUFFERS) / 5;
        this.plan = plan;
        this.oversizeBytes = fifth + HEADER_BYTES;
        // A batch that is too large must arrive to be refused. A client that is only disconnected sends it again.
        this.oversizeRequestBytes =
                Math.max(fifth, Math.min(2 * fifth, USUAL_MAX_REQUEST_BYTES - fifth)) + HEADER_BYTES;
        this.requests = new BudgetShare(
                "unfinished requests (queued.max.request.bytes)", maxRequestBytes.orElse(fifth), nanoTime);
        this.batches = new BudgetShare("batches that wait to be appended (client_buffers)", fifth, nanoTime);
        this.responses = new BudgetShare("unsent responses (client_buffers)", fifth, nanoTime);
        this.entries = new BudgetShare(
                "unanswered produce and fetch entries (stream_entries)",
                plan.bytesFor(Budget.STREAM_ENTRIES),
                nanoTime);
        this.reads = new ReadAdmission(responses);
    }

    public void registerMeters(MeterRegistry meters) {
        plan.register(Budget.CLIENT_BUFFERS, meters, this::bufferBytes);
        plan.register(Budget.STREAM_ENTRIES, meters, this::entryBytes);
    }

    public ConnectionMemory newConnection() {
        return new ConnectionMemory(this, connections.incrementAndGet());
    }

    /** Closes stalled connections if memory is short, and retries the reads that wait. */
    public synchronized void sweep() {
        requests.stalledBeyondAllowance()
                .forEach(stalled -> stalled.evict(requests, "this connection's request has stalled"));
        responses
                .stalledBeyondAllowance()
                .forEach(stalled -> stalled.evict(responses, "this connection has stopped reading"));
        reads.retryAll();
    }

    synchronized long bufferBytes() {
        return requests.usedBytes() + batches.usedBytes() + responses.usedBytes();
    }

    synchronized long entryBytes() {
        return entries.usedBytes();
    }

    /** Closes connections until the requests or the responses are within their limit. */
    void enforce(BudgetShare share) {
        // A read is admitted before its size is known, while the share is up to half full. The largest batch must then
        // pass.
        long passing = share.equals(responses) ? oversizeBytes + share.limitBytes() / 2 : oversizeRequestBytes;
        evictAll(() -> share.stalestIfOver(passing), share, "this connection has gone longest without progress");
    }

    /**
     * Closes the connections with the most entries. Progress cannot decide, since a parked fetch rightly makes none.
     */
    void enforceEntries() {
        evictAll(entries::largestIfOver, entries, "this connection has the most");
    }

    private static void evictAll(Supplier<Optional<ConnectionMemory>> next, BudgetShare share, String why) {
        for (var chosen = next.get(); chosen.isPresent(); chosen = next.get()) {
            chosen.get().evict(share, why);
        }
    }
}

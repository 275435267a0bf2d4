package io.tideline.client.internal.cluster;

import io.grpc.MethodDescriptor;
import io.netty.channel.EventLoop;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FindCoordinatorRequest;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import io.tideline.v1.InitProducerRequest;
import io.tideline.v1.RecordsGrpc;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A client's connections to the brokers. Any thread may call it. Each call is a single attempt, whose future completes
 * on the event loop, with an {@link ApiException} if it failed.
 */
public final class ClusterConnection implements AutoCloseable {
    private final ConnectionSettings settings;
    private final BrokerRegistry book;
    private final NetworkClient network;

    /** For admin clients, which give up after one timeout at an address that has never answered. */
    public ClusterConnection(ConnectionSettings settings) {
        this(settings, Duration.ZERO);
    }

    /**
     * For producers and consumers, whose first calls may time out merely because many of them start at once.
     *
     * @param patience how long addresses that have never answered may keep timing out
     */
    public ClusterConnection(ConnectionSettings settings, Duration patience) {
        this.settings = settings;
        this.book = new BrokerRegistry(settings.bootstrap(), patience, System::nanoTime);
        this.network = new NetworkClient(settings.clientId() + "-client", book, settings.security());
    }

    public ConnectionSettings settings() {
        return settings;
    }

    public EventLoop loop() {
        return network.loop();
    }

    /** Runs {@code task} on the event loop, after whatever is running there now. False if the client has closed. */
    public boolean post(Runnable task) {
        return network.post(task);
    }

    /**
     * As {@link CoordinatorClient#await}, for a client whose users' callbacks run on the event loop. A call's deadline
     * is kept by that loop, so it never passes while a callback blocks.
     *
     * @throws ApiException also if the loop has run no task for {@code default.api.timeout.ms}
     */
    public <R> R await(CompletableFuture<R> answer) throws InterruptedException {
        var done = new CountDownLatch(1);
        answer.whenComplete((result, failure) -> done.countDown());
        while (!answer.isDone()) {
            var loopRan = new AtomicBoolean();
            post(() -> loopRan.set(true));
            if (!done.await(TimeUnit.NANOSECONDS.convert(settings.apiTimeout()), TimeUnit.NANOSECONDS)
                    && !loopRan.get()) {
                throw new ApiException(
                                ErrorCode.TIMED_OUT,
                                "A callback blocks the client's network thread, so this call got no result.")
                        .withOutcomeUnknown();
            }
        }
        return CoordinatorClient.await(answer);
    }

    /** Fetches metadata from whichever broker answers first. */
    public CompletableFuture<GetMetadataResponse> metadata(GetMetadataRequest request) {
        return new AnyBrokerCall<>(network, book, address -> awaitMetadata(address, request)).start();
    }

    /** Fetches metadata from one broker, as a long poll if the request says so. Cancelling the future ends the call. */
    CompletableFuture<GetMetadataResponse> awaitMetadata(Address address, GetMetadataRequest request) {
        Duration timeout = setupTimeoutFor(address).plusMillis(request.getMaxWaitMs());
        var call = network.call(address, ClusterGrpc.getGetMetadataMethod(), request, timeout);
        var checked = call.thenApply(response -> {
            ClientErrors.check(response.hasError(), response.getError());
            book.learn(address, response);
            return response;
        });
        checked.whenComplete((response, error) -> call.cancel(false));
        return checked;
    }

    /** Gets a new producer id from whichever broker answers first. */
    public CompletableFuture<Long> newProducerId() {
        return new AnyBrokerCall<>(network, book, this::producerIdFrom).start();
    }

    private CompletableFuture<Long> producerIdFrom(Address address) {
        var request = InitProducerRequest.getDefaultInstance();
        return network.call(address, RecordsGrpc.getInitProducerMethod(), request, setupTimeoutFor(address))
                .thenApply(response -> {
                    ClientErrors.check(response.hasError(), response.getError());
                    return response.getProducerId();
                });
    }

    /** Asks any broker for the internal topic's partition whose leader is the key's coordinator. */
    CompletableFuture<PartitionName> findCoordinator(FindCoordinatorRequest key) {
        return new AnyBrokerCall<>(network, book, address -> coordinatorFrom(address, key)).start();
    }

    private CompletableFuture<PartitionName> coordinatorFrom(Address address, FindCoordinatorRequest key) {
        return network.call(address, ClusterGrpc.getFindCoordinatorMethod(), key, setupTimeoutFor(address))
                .thenApply(response -> {
                    ClientErrors.check(response.hasError(), response.getError());
                    return new PartitionName(response.getTopic(), response.getPartition());
                });
    }

    public <Q, R> CompletableFuture<R> call(int brokerId, MethodDescriptor<Q, R> method, Q request, Duration timeout) {
        Address address = book.addressOf(brokerId);
        return address == null
                ? CompletableFuture.failedFuture(notLive(brokerId))
                : network.call(address, method, request, timeout);
    }

    /** Calls a broker by address, for one that has not joined its cluster and so is in no metadata. */
    public <Q, R> CompletableFuture<R> call(
            Address address, MethodDescriptor<Q, R> method, Q request, Duration timeout) {
        return network.call(address, method, request, timeout);
    }

    /** A stream to one broker, which connects on first use. Close it before the cluster. */
    public <Q, R> BrokerStream<Q, R> link(
            int brokerId, MethodDescriptor<Q, R> method, BrokerStream.Listener<R> listener) {
        return new BrokerStream<>(this, brokerId, method, listener);
    }

    private Duration setupTimeoutFor(Address address) {
        return settings.setupTimeoutAfter(book.timeoutsBeforeFirstAnswer(address));
    }

    NetworkClient network() {
        return network;
    }

    BrokerRegistry book() {
        return book;
    }

    static ApiException notLive(int brokerId) {
        return new ApiException(ErrorCode.UNAVAILABLE, "Broker " + brokerId + " is not among the live brokers.");
    }

    /** Returns the failure to report if retrying cannot help: authentication fails, or the addresses never worked. */
    public Optional<ApiException> fatalError() {
        return book.fatalError();
    }

    @Override
    public void close() {
        network.close();
    }
}

package io.tideline.client.internal.cluster;

import com.google.common.base.CharMatcher;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The client's registry of broker addresses and of which ones answer. It distinguishes a cluster that is down, which is
 * worth waiting for, from addresses that have never worked, which are not. Thread-safe.
 */
final class BrokerRegistry {
    private static final long SUSPICION_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final long MISADVERTISED_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A run of consecutive timeouts and closed connections at one address. */
    private record Silence(long sinceNanos, int timeouts) {}

    private final List<Address> bootstrap;
    private final Duration patience;
    private final LongSupplier clock;
    private final Map<Integer, Address> byBrokerId = new HashMap<>();
    private final Set<Address> everAnswered = new HashSet<>();
    private final Map<Address, String> lastErrors = new HashMap<>();
    private final Map<Address, Long> suspectedAt = new HashMap<>();
    private final Set<Address> authFailed = new HashSet<>();
    /** Has an entry for each address whose last error is a timeout or a closed connection. */
    private final Map<Address, Silence> silences = new HashMap<>();

    private List<Address> live = List.of();
    private @Nullable String clusterId;
    private @Nullable Long misadvertisedSince;
    private int rotation;

    /** @param patience how long an address must keep timing out, or closing connections, before it counts as one that does not work */
    BrokerRegistry(List<Address> bootstrap, Duration patience, LongSupplier clock) {
        this.patience = patience;
        this.bootstrap = bootstrap;
        this.clock = clock;
    }

    /** The addresses to ask, best first. The order rotates, so a broker with stale metadata cannot mislead for long. */
    synchronized List<Address> candidates() {
        List<Address> rotated = new ArrayList<>(live);
        Collections.rotate(rotated, rotation++);
        Set<Address> all = new LinkedHashSet<>(rotated);
        all.addAll(bootstrap);
        long now = clock.getAsLong();
        suspectedAt.values().removeIf(since -> now - since > SUSPICION_NANOS);
        return all.stream()
                .sorted(Comparator.comparing(suspectedAt::containsKey))
                .toList();
    }

    /** The {@link #candidates} that the latest metadata lists as live brokers. */
    synchronized List<Address> liveCandidates() {
        return candidates().stream().filter(live::contains).toList();
    }

    synchronized @Nullable Address addressOf(int brokerId) {
        return byBrokerId.get(brokerId);
    }

    /** @throws ApiException if the answer comes from another cluster, where our producer id and offsets mean nothing */
    synchronized void learn(Address source, GetMetadataResponse metadata) {
        if (clusterId != null && !clusterId.equals(metadata.getClusterId())) {
            throw new ApiException(
                    ErrorCode.UNAVAILABLE,
                    "%s belongs to cluster %s, but this client started with cluster %s. Create a new client to use it."
                            .formatted(source, metadata.getClusterId(), clusterId));
        }
        clusterId = metadata.getClusterId();
        List<Address> addresses = new ArrayList<>();
        for (var broker : metadata.getBrokersList()) {
            Address address = new Address(broker.getHost(), broker.getPort());
            byBrokerId.put(broker.getId(), address);
            addresses.add(address);
        }
        live = addresses;
        if (!advertisedNeverWorked()) {
            misadvertisedSince = null;
        } else if (misadvertisedSince == null) {
            misadvertisedSince = clock.getAsLong();
        }
    }

    synchronized void answered(Address address) {
        everAnswered.add(address);
        lastErrors.remove(address);
        silences.remove(address);
        authFailed.remove(address);
        suspectedAt.remove(address);
    }

    /** Records a new connection. That clears no authentication failure, as a broker checks the password only later. */
    synchronized void connected(Address address) {
        if (!authFailed.contains(address)) {
            answered(address);
        }
    }

    synchronized void suspect(Address address) {
        suspectedAt.put(address, clock.getAsLong());
    }

    /** Whether the last call to {@code address} ended without an answer. */
    synchronized boolean isOutOfReach(Address address) {
        return lastErrors.containsKey(address);
    }

    /** Records that a call to {@code address} failed, and returns the error to show the user. */
    synchronized ApiException failed(Address address, String reason) {
        lastErrors.put(address, reason);
        silences.remove(address);
        authFailed.remove(address);
        suspect(address);
        if (answeringBootstrap().isEmpty()) {
            misadvertisedSince = null;
        }
        return everAnswered.contains(address)
                        || bootstrap.contains(address)
                        || answeringBootstrap().isEmpty()
                ? new ApiException(ErrorCode.UNAVAILABLE, "Cannot reach %s.".formatted(withErrors(List.of(address))))
                : misadvertised(List.of(address));
    }

    /** As {@link #failed}, for a timeout. A timeout proves little: the broker, or this process, may only be busy. */
    synchronized ApiException timedOut(Address address, String reason) {
        return failedForNow(address, reason, 1);
    }

    /** As {@link #failed}, for a connection that was taken and then closed, as a broker at its connection limit does. */
    synchronized ApiException closed(Address address, String reason) {
        return failedForNow(address, reason, 0);
    }

    private ApiException failedForNow(Address address, String reason, int timeouts) {
        Silence before = silences.getOrDefault(address, new Silence(clock.getAsLong(), 0));
        ApiException failure = failed(address, reason);
        silences.put(address, new Silence(before.sinceNanos(), before.timeouts() + timeouts));
        return failure;
    }

    /** Returns zero once the address has ever answered: a longer timeout for a frozen broker would delay failover. */
    synchronized int timeoutsBeforeFirstAnswer(Address address) {
        Silence silence = silences.get(address);
        return silence == null || everAnswered.contains(address) ? 0 : silence.timeouts();
    }

    /** As {@link #failed}, for an authentication failure on either side. It is retriable: another broker may work. */
    synchronized ApiException refused(Address address, String reason) {
        lastErrors.put(address, CharMatcher.is('.').trimTrailingFrom(reason));
        silences.remove(address);
        authFailed.add(address);
        suspect(address);
        return new ApiException(ErrorCode.UNAVAILABLE, cannotAuthenticate(address));
    }

    private String cannotAuthenticate(Address address) {
        return "Cannot authenticate with %s: %s.".formatted(address, lastErrors.get(address));
    }

    /** Returns the failure to report if retrying cannot help: authentication fails, or the addresses never worked. */
    synchronized Optional<ApiException> fatalError() {
        // A broker that has left the cluster is never asked again, so its authentication failure would never clear.
        authFailed.removeIf(address -> !live.contains(address) && !bootstrap.contains(address));
        if (!authFailed.isEmpty()
                && lastErrors.keySet().containsAll(bootstrap)
                && lastErrors.keySet().containsAll(live)) {
            return Optional.of(new ApiException(
                    ErrorCode.AUTHENTICATION_FAILED,
                    cannotAuthenticate(authFailed.iterator().next())));
        }
        if (everAnswered.isEmpty() && noneWorks(bootstrap)) {
            return Optional.of(new ApiException(
                    ErrorCode.UNAVAILABLE,
                    "Cannot reach %s. Check that a broker is running there, that this is its gRPC port, and that security.protocol is the same as its own."
                            .formatted(withErrors(bootstrap))));
        }
        boolean misadvertised = misadvertisedSince != null
                && clock.getAsLong() - misadvertisedSince > MISADVERTISED_GRACE_NANOS
                && advertisedNeverWorked();
        return misadvertised ? Optional.of(misadvertised(live)) : Optional.empty();
    }

    private boolean advertisedNeverWorked() {
        return !live.isEmpty() && noneWorks(live) && Collections.disjoint(byBrokerId.values(), everAnswered);
    }

    private boolean noneWorks(List<Address> addresses) {
        long now = clock.getAsLong();
        return lastErrors.keySet().containsAll(addresses)
                && addresses.stream()
                        .map(silences::get)
                        .allMatch(silence -> silence == null
                                || Duration.ofNanos(now - silence.sinceNanos()).compareTo(patience) >= 0);
    }

    private Optional<Address> answeringBootstrap() {
        return bootstrap.stream()
                .filter(address -> everAnswered.contains(address) && !lastErrors.containsKey(address))
                .findFirst();
    }

    private ApiException misadvertised(List<Address> addresses) {
        return new ApiException(ErrorCode.UNAVAILABLE, """
                The bootstrap address %s answers, but the cluster advertises %s, which this client cannot reach. \
                If that broker is running, correct its advertised.listeners.""".formatted(
                        answeringBootstrap().orElse(bootstrap.get(0)), withErrors(addresses)));
    }

    private String withErrors(List<Address> addresses) {
        return addresses.stream()
                .map(address -> address + " (" + lastErrors.get(address) + ")")
                .collect(Collectors.joining(", "));
    }
}

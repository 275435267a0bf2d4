package io.tideline.testkit.embedded;

import io.tideline.server.broker.Broker;
import io.tideline.testkit.TestBroker;
import io.tideline.testkit.injvm.InJvmBroker;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.network.Endpoint;
import io.tideline.testkit.network.Impairment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The {@link TestBroker}: one broker id through all its runs, and the faults that it has now. */
final class EmbeddedBroker implements TestBroker {
    private enum Fault {
        PAUSE,
        ISOLATION,
        DELAY,
        DROPPED_ACKS
    }

    private final int id;
    private final LocalCluster local;
    private final Runnable checkOpen;
    /** Changed only under this object's lock, and read without it. */
    private final Map<Fault, Impairment> faults = new ConcurrentHashMap<>();

    EmbeddedBroker(int id, LocalCluster local, Runnable checkOpen) {
        this.id = id;
        this.local = local;
        this.checkOpen = checkOpen;
    }

    @Override
    public int id() {
        return id;
    }

    @Override
    public boolean isRunning() {
        return local.isRunning(id);
    }

    @Override
    public synchronized void kill() {
        checkRunning();
        faults.remove(Fault.PAUSE);
        KitExceptions.run(() -> local.kill(id));
    }

    @Override
    public synchronized void stop() {
        checkRunning();
        faults.remove(Fault.PAUSE);
        if (KitExceptions.call(() -> local.stop(id)) != 0) {
            throw new IllegalStateException("Broker %d did not stop cleanly. The log says why.".formatted(id));
        }
    }

    @Override
    public synchronized void restart() {
        checkOpen.run();
        endFaults();
        if (isRunning()) {
            stop();
        }
        KitExceptions.run(() -> local.start(id));
    }

    @Override
    public synchronized void pause() {
        checkRunning();
        faults.put(Fault.PAUSE, KitExceptions.call(() -> local.pause(id)));
    }

    @Override
    public synchronized void resume() {
        checkOpen.run();
        end(Fault.PAUSE);
    }

    @Override
    public synchronized void isolate() {
        checkOpen.run();
        faults.computeIfAbsent(Fault.ISOLATION, absent -> local.links().isolateFromCluster(id));
    }

    @Override
    public synchronized void delay(Duration delay) {
        checkOpen.run();
        if (delay.isNegative() || delay.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException("A delay is from zero to a day, not " + delay + ".");
        }
        Impairment earlier =
                faults.put(Fault.DELAY, local.links().network().delay(Endpoint.broker(id), Endpoint.CLIENTS, delay));
        if (earlier != null) {
            earlier.heal();
        }
    }

    @Override
    public synchronized void dropNextAcks(int count) {
        checkOpen.run();
        if (count < 0) {
            throw new IllegalArgumentException("The number of acks to drop cannot be " + count + ".");
        }
        faults.put(Fault.DROPPED_ACKS, local.links().dropAcks(id, count));
    }

    @Override
    public int droppedAcks() {
        return local.links().droppedAcks(id);
    }

    @Override
    public String toString() {
        return "broker " + id;
    }

    synchronized void endFaults() {
        List.of(Fault.values()).forEach(this::end);
    }

    /** Empty while the broker is down or starting, or a fault keeps it from the others, so that its metadata is stale. */
    Optional<Broker> inTouch() {
        return faults.containsKey(Fault.PAUSE) || faults.containsKey(Fault.ISOLATION)
                ? Optional.empty()
                : local.inThisJvm(id).flatMap(InJvmBroker::joined);
    }

    private void end(Fault fault) {
        Impairment impairment = faults.remove(fault);
        if (impairment != null) {
            impairment.heal();
        }
    }

    private void checkRunning() {
        checkOpen.run();
        if (!isRunning()) {
            throw new IllegalStateException("Broker %d is down. restart() brings it back.".formatted(id));
        }
    }
}

package io.tideline.sim;

import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** A runner of a range of seeds on several threads, and goes on after a failure. {@code simulator/soak} starts it. */
public final class Soak {
    private static final long PROGRESS_SECONDS = 10;

    private final long first;
    private final long count;
    private final AtomicLong taken = new AtomicLong();
    private final AtomicLong done = new AtomicLong();
    /** A sum, so that it does not depend on which thread ran which seed. */
    private final AtomicLong digest = new AtomicLong();

    private final Set<Long> failed = new ConcurrentSkipListSet<>();

    Soak(long first, long count) {
        this.first = first;
        this.count = count;
    }

    public static void main(String[] args) throws InterruptedException {
        if (args.length < 2 || args.length > 3 || !Stream.of(args).allMatch(arg -> arg.matches("[1-9][0-9]{0,8}"))) {
            System.err.println("Usage: soak FIRST_SEED COUNT [THREADS], each a number from 1 up");
            System.exit(2);
        }
        Soak soak = new Soak(Long.parseLong(args[0]), Long.parseLong(args[1]));
        System.out.println(soak.run(
                args.length > 2
                        ? Integer.parseInt(args[2])
                        : Runtime.getRuntime().availableProcessors()));
        System.exit(soak.failed.isEmpty() ? 0 : 1);
    }

    /** @return a summary, which is the same whenever the same code runs the same seeds */
    String run(int threads) throws InterruptedException {
        long began = System.nanoTime();
        ExecutorService workers = Executors.newFixedThreadPool(threads);
        for (int i = 0; i < threads; i++) {
            workers.execute(this::work);
        }
        workers.shutdown();
        for (boolean over = false; !over; ) {
            over = workers.awaitTermination(PROGRESS_SECONDS, TimeUnit.SECONDS);
            System.err.printf(
                    "%d of %d seeds in %d s, %d failed%n",
                    done.get(), count, TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began), failed.size());
        }
        return "%d seeds from %d, digest %x. Failed: %s"
                .formatted(done.get(), first, digest.get(), failed.isEmpty() ? "none" : failed);
    }

    private void work() {
        for (long index = taken.getAndIncrement(); index < count; index = taken.getAndIncrement()) {
            long seed = first + index;
            try {
                digest.addAndGet(new Simulation(seed).run().hashCode());
            } catch (RuntimeException | Error e) {
                failed.add(seed);
                if (count == 1) {
                    e.printStackTrace();
                } else {
                    System.err.println(e.toString().lines().findFirst().orElseThrow());
                }
            }
            done.incrementAndGet();
        }
    }
}

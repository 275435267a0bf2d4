package io.tideline.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import net.jqwik.api.lifecycle.AroundContainerHook;
import net.jqwik.api.lifecycle.ContainerLifecycleContext;
import net.jqwik.api.lifecycle.PropagationMode;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Fails a test class after which a Netty buffer is unreachable and was never released. Netty itself only logs that.
 * JUnit and jqwik find this class as a service, in every module.
 */
public final class LeakCheck implements BeforeAllCallback, AfterAllCallback, AroundContainerHook {
    private static final long PATIENCE_MS = 60_000;
    private static final Queue<String> LEAKS = new ConcurrentLinkedQueue<>();

    @Override
    public void beforeAll(ExtensionContext context) {
        watch();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        verify();
    }

    @Override
    public void beforeContainer(ContainerLifecycleContext context) {
        watch();
    }

    @Override
    public void afterContainer(ContainerLifecycleContext context) {
        verify();
    }

    @Override
    public PropagationMode propagateTo() {
        return PropagationMode.ALL_DESCENDANTS;
    }

    private static void watch() {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        ByteBufUtil.setLeakListener((type, records) -> LEAKS.add(records));
    }

    private static void verify() {
        // References are queued in no order within a collection, but one collection's all before the next one's.
        collectGarbage();
        collectGarbage();
        // Netty looks at the queue only when it tracks another buffer.
        UnpooledByteBufAllocator.DEFAULT.directBuffer(1).release();
        List<String> found =
                Stream.generate(LEAKS::poll).takeWhile(Objects::nonNull).toList();
        if (!found.isEmpty()) {
            throw new AssertionError(
                    "Buffers were dropped without release(), by this class or by what an earlier one left running:"
                            + String.join("\n", found));
        }
    }

    private static void collectGarbage() {
        var queue = new ReferenceQueue<Object>();
        var witness = new WeakReference<>(new Object(), queue);
        System.gc();
        try {
            assertThat(queue.remove(PATIENCE_MS)).as("System.gc() collects").isNotNull();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("Interrupted while looking for leaks", e);
        } finally {
            Reference.reachabilityFence(witness);
        }
    }
}

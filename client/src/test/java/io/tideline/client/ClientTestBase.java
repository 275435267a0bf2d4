package io.tideline.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tideline.client.fake.FakeCluster;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** The limit is below every default timeout, so a test that passes has waited for none of them. */
@Timeout(value = 25, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class ClientTestBase {
    final FakeCluster cluster = FakeCluster.start();

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    static ConditionFactory await() {
        return Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(20));
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    static TidelineException failureOf(ThrowingCallable call) {
        Throwable thrown = catchThrowable(call);
        assertThat(thrown).isInstanceOf(TidelineException.class);
        return (TidelineException) thrown;
    }

    static TidelineException failureOf(CompletableFuture<?> send) {
        return failureOf(() -> {
            Throwable error = send.handle((stored, failure) -> failure).join();
            if (error != null) {
                throw error;
            }
        });
    }
}

package io.tideline.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tideline.testing.CapturedLog;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives tests the run's one {@link GuardedBroker}, and a {@link CapturedLog} of their own, as parameters. A test fails if
 * the broker logged an error or one of its secrets meanwhile.
 */
final class SharedGuardedBroker implements ParameterResolver, BeforeEachCallback, AfterEachCallback {
    private static final ExtensionContext.Namespace NAMESPACE =
            ExtensionContext.Namespace.create(SharedGuardedBroker.class);

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return List.of(GuardedBroker.class, CapturedLog.class)
                .contains(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == CapturedLog.class ? log(context) : broker(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        log(context);
        broker(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        GuardedBroker broker = broker(context);
        assertThat(log(context).entries())
                .allSatisfy(entry -> assertThat(entry).doesNotStartWith("ERROR").doesNotContain(broker.secrets()));
    }

    private static CapturedLog log(ExtensionContext context) {
        return context.getStore(NAMESPACE)
                .computeIfAbsent(CapturedLog.class, key -> CapturedLog.open(), CapturedLog.class);
    }

    private static GuardedBroker broker(ExtensionContext context) {
        return context.getRoot()
                .getStore(NAMESPACE)
                .computeIfAbsent(GuardedBroker.class, key -> start(), GuardedBroker.class);
    }

    /** Its files stay until the next run, for whoever wants to look. */
    private static GuardedBroker start() {
        Path directory = Prerequisites.projectRoot().resolve("integration-tests/target/guarded-broker");
        try {
            if (Files.exists(directory)) {
                MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
            }
            var broker = new GuardedBroker(directory, false);
            broker.awaitService();
            return broker;
        } catch (IOException | InterruptedException e) {
            throw new AssertionError("The guarded broker did not start", e);
        }
    }
}

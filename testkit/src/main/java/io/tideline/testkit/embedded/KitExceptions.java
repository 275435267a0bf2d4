package io.tideline.testkit.embedded;

import io.tideline.model.ApiException;
import io.tideline.settings.SettingException;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The translation of failures into the JDK's unchecked exceptions, since an application cannot name ours. */
final class KitExceptions {
    interface Call<T> {
        T call() throws IOException, InterruptedException;
    }

    interface Action {
        void run() throws IOException, InterruptedException;
    }

    private KitExceptions() {}

    static void run(Action action) {
        call(() -> {
            action.run();
            return true;
        });
    }

    static <T> T call(Call<T> call) {
        try {
            return call.call();
        } catch (SettingException | ApiException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        } catch (CommandFailure | UsageException e) {
            throw new IllegalStateException(e.getMessage(), e);
        } catch (IOException e) {
            throw new UncheckedIOException(CommandFailure.explain(e), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for the cluster.", e);
        }
    }
}

package io.tideline.model;

import io.tideline.v1.ErrorCode;
import java.util.regex.Pattern;

/** Kafka's rule for topic names, which also makes a name safe as part of a file or ZooKeeper path. */
public final class TopicNames {
    public static final String OFFSETS = "__consumer_offsets";
    public static final String TRANSACTIONS = "__transaction_state";

    private static final int MAX_LENGTH = 249;
    private static final Pattern LEGAL = Pattern.compile("[a-zA-Z0-9._-]{1," + MAX_LENGTH + "}");

    private TopicNames() {}

    public static boolean isValid(String name) {
        return LEGAL.matcher(name).matches() && !name.equals(".") && !name.equals("..");
    }

    /** Whether only the brokers write to it. */
    public static boolean isInternal(String name) {
        return name.equals(OFFSETS) || name.equals(TRANSACTIONS);
    }

    /** @throws ApiException with {@code INVALID_TOPIC_NAME} */
    public static void check(String name) {
        if (!isValid(name)) {
            throw invalid(name);
        }
    }

    static ApiException invalid(String name) {
        String shown = name.length() > MAX_LENGTH ? name.substring(0, 40) + "..." : name;
        return new ApiException(
                ErrorCode.INVALID_TOPIC_NAME,
                "'%s' is not a valid topic name. Use 1 to %d letters, digits, '.', '_' or '-', other than '.' and '..'."
                        .formatted(shown, MAX_LENGTH));
    }
}

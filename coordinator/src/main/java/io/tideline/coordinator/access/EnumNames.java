package io.tideline.coordinator.access;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Locale;

/** The spelling of enum constants in ZooKeeper, in messages and on the command line, as in {@code describe-configs}. */
public final class EnumNames {
    private EnumNames() {}

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** @throws ApiException with {@code INVALID_REQUEST} */
    public static <E extends Enum<E>> E parse(Class<E> type, String text) {
        List<E> all = List.of(type.getEnumConstants());
        return all.stream()
                .filter(constant -> of(constant).equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> new ApiException(
                        ErrorCode.INVALID_REQUEST,
                        "'%.40s' is none of %s."
                                .formatted(text, all.stream().map(EnumNames::of).toList())));
    }
}

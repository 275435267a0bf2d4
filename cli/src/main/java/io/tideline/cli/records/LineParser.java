package io.tideline.cli.records;

import io.tideline.client.ProducerRecord;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** One format of {@code produce}'s input. */
interface LineParser {
    /** Null if the line holds no record. */
    @Nullable
    ProducerRecord parse(byte[] line) throws BadLineException;

    static byte[] decodeBase64(byte[] text, String what) throws BadLineException {
        try {
            return Base64.getDecoder().decode(text);
        } catch (IllegalArgumentException e) {
            throw new BadLineException("has a %s that is not base64: %s.".formatted(what, e.getMessage()), e);
        }
    }
}

package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.read.PieceReader;
import io.tideline.log.read.SliceTruncatedException;
import io.tideline.model.ApiException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PieceReaderTest {
    private TestStore store;

    @BeforeEach
    void writeOneBatchAndLetItGoCold() throws IOException {
        store = TestStore.with();
        store.append(2, "x".repeat(1_000));
        store.restart();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 20, 21, 22, 500, 5_000})
    void piecesOfAnySizeAddUpToTheBatch(int pieceBytes) throws IOException {
        try (PieceReader reader = open()) {
            assertThat(readAll(reader, pieceBytes)).isEqualTo(TestStore.bytes(store.log, 0, 1));
        }
    }

    @ParameterizedTest
    @CsvSource({"15, wrong offset or leader epoch", "18, checksum", "900, checksum"})
    void damageIsReportedBeforeTheLastPieceIsReturned(int position, String reason) throws IOException {
        try (PieceReader reader = open()) {
            store.disk.flip(store.segment(0), position, 1);

            assertThatThrownBy(() -> readAll(reader, 100)).isInstanceOf(ApiException.class);
            assertThat(store.log.corruption().orElseThrow().toString()).contains(reason);
        }
    }

    @Test
    void aTruncationEndsTheRead() throws IOException {
        try (PieceReader reader = open()) {
            reader.readNext(ByteBuffer.allocate(100));
            store.log.truncateTo(0);
            store.append(3, "y".repeat(1_000));

            assertThatThrownBy(() -> reader.readNext(ByteBuffer.allocate(100)))
                    .isInstanceOf(SliceTruncatedException.class);
        }
    }

    private PieceReader open() throws IOException {
        return new PieceReader(store.log.read(0, Long.MAX_VALUE, 1));
    }

    private static ByteBuffer readAll(PieceReader reader, int pieceBytes) throws IOException {
        ByteBuffer all = ByteBuffer.allocate(reader.sizeInBytes());
        for (int at = 0; at < all.limit(); at += pieceBytes) {
            reader.readNext(all.slice(at, Math.min(pieceBytes, all.limit() - at)));
        }
        return all;
    }
}

package io.tideline.testkit.network;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2HeadersDecoder;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.RecordsGrpc;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link AckDetector} for gRPC, which finds the Produce streams by their HTTP/2 headers and reads their responses. */
final class GrpcAckDetector implements AckDetector {
    private static final Logger LOG = LoggerFactory.getLogger(GrpcAckDetector.class);
    private static final String PRODUCE_PATH = "/" + RecordsGrpc.SERVICE_NAME + "/Produce";
    private static final int PREFACE_BYTES = 24;
    /** The length, type, flags and stream id of an HTTP/2 frame. */
    private static final int FRAME_HEADER_BYTES = 9;
    /** The compression flag and length of a gRPC message. */
    private static final int MESSAGE_HEADER_BYTES = 5;

    private static final int MAX_HEADER_BLOCK_BYTES = 64 << 10;

    /** Header compression has state, so this decodes the headers of every stream. */
    private final Http2HeadersDecoder headers = new DefaultHttp2HeadersDecoder(false);

    private final ByteBuf headerBlock =
            Unpooled.wrappedBuffer(new byte[MAX_HEADER_BLOCK_BYTES]).clear();
    /** The scanner of each open Produce stream's responses, by stream id. The broker bounds the number of streams. */
    private final Map<Integer, FrameScanner> produceStreams = new HashMap<>();

    private final FrameScanner requests = new FrameScanner(PREFACE_BYTES, FRAME_HEADER_BYTES, new Requests());
    private final FrameScanner responses = new FrameScanner(0, FRAME_HEADER_BYTES, new Responses());
    private boolean acked;

    @Override
    public void onRequestBytes(ByteBuf bytes) {
        requests.scan(bytes);
    }

    @Override
    public boolean completesAck(ByteBuf bytes) {
        acked = false;
        responses.scan(bytes);
        return acked;
    }

    private abstract static class Frames implements FrameScanner.Format {
        @Override
        public int bodyBytes(ByteBuffer header) {
            return header.getInt(0) >>> Byte.SIZE;
        }

        byte typeOf(ByteBuffer frame) {
            return frame.get(3);
        }

        Http2Flags flagsOf(ByteBuffer frame) {
            return new Http2Flags(frame.get(4));
        }

        int streamOf(ByteBuffer frame) {
            return frame.getInt(5);
        }

        /** Returns the frame's body without its padding and priority. */
        ByteBuf contentOf(ByteBuffer frame) {
            Http2Flags flags = flagsOf(frame);
            ByteBuf body = Unpooled.wrappedBuffer(frame).skipBytes(FRAME_HEADER_BYTES);
            int padding = flags.paddingPresent() && body.isReadable() ? body.readUnsignedByte() : 0;
            body.skipBytes(Math.min(flags.getNumPriorityBytes(), body.readableBytes()));
            return body.readSlice(Math.max(0, body.readableBytes() - padding));
        }
    }

    private final class Requests extends Frames {
        @Override
        public boolean wants(ByteBuffer header) {
            if (typeOf(header) == Http2FrameTypes.RST_STREAM) {
                produceStreams.remove(streamOf(header));
            }
            return typeOf(header) == Http2FrameTypes.HEADERS || typeOf(header) == Http2FrameTypes.CONTINUATION;
        }

        @Override
        public void onFrame(ByteBuffer frame) {
            ByteBuf content = contentOf(frame);
            headerBlock.writeBytes(content, Math.min(content.readableBytes(), headerBlock.writableBytes()));
            if (!flagsOf(frame).endOfHeaders()) {
                return;
            }
            try {
                CharSequence path =
                        headers.decodeHeaders(streamOf(frame), headerBlock).path();
                if (path != null && PRODUCE_PATH.contentEquals(path)) {
                    produceStreams.put(streamOf(frame), new FrameScanner(0, MESSAGE_HEADER_BYTES, new Results()));
                }
            } catch (Http2Exception e) {
                LOG.debug("The proxy cannot read a client's headers, and leaves them to the broker", e);
            } finally {
                headerBlock.clear();
            }
        }
    }

    private final class Responses extends Frames {
        @Override
        public boolean wants(ByteBuffer header) {
            if (typeOf(header) == Http2FrameTypes.RST_STREAM
                    || (typeOf(header) == Http2FrameTypes.HEADERS
                            && flagsOf(header).endOfStream())) {
                produceStreams.remove(streamOf(header));
            }
            return typeOf(header) == Http2FrameTypes.DATA && produceStreams.containsKey(streamOf(header));
        }

        @Override
        public void onFrame(ByteBuffer frame) {
            FrameScanner results = produceStreams.get(streamOf(frame));
            if (results != null) {
                results.scan(contentOf(frame));
            }
        }
    }

    private final class Results implements FrameScanner.Format {
        @Override
        public int bodyBytes(ByteBuffer header) {
            return header.getInt(1);
        }

        @Override
        public boolean wants(ByteBuffer header) {
            return true;
        }

        @Override
        public void onFrame(ByteBuffer frame) {
            try {
                acked |= ProduceResponse.parseFrom(frame.position(MESSAGE_HEADER_BYTES)).getResultsList().stream()
                        .anyMatch(result -> !result.hasError());
            } catch (InvalidProtocolBufferException e) {
                throw new UncheckedIOException("A broker sent a malformed Produce response", e);
            }
        }
    }
}

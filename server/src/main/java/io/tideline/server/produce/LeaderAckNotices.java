package io.tideline.server.produce;

import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The notices in a broker's log of the topics that clients write without {@code acks=all}, one for each topic. The stored
 * batches do not say so, and after a failover it is the first thing to ask. Any thread may use it.
 */
public final class LeaderAckNotices {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderAckNotices.class);
    private static final String NOTICE = "A client writes with acks=1 or acks=0, which a failover can lose, to topic ";
    private static final int MAX_TOPICS = 1_000;

    private final Set<String> topics = ConcurrentHashMap.newKeySet();

    /** The topic that a line of the log names, if the line is such a notice. */
    public static Optional<String> topicIn(String line) {
        int start = line.indexOf(NOTICE);
        return start < 0 ? Optional.empty() : Optional.of(line.substring(start + NOTICE.length()));
    }

    void onWrite(String topic) {
        if (!topics.contains(topic) && topics.size() < MAX_TOPICS && topics.add(topic)) {
            LOG.info("{}{}", NOTICE, topic);
        }
    }
}

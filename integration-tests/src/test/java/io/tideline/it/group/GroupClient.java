package io.tideline.it.group;

import io.tideline.it.fixture.TestTopic;
import java.util.List;

/** A client library, as a source of members that read from the earliest offset and commit soon after each record. */
interface GroupClient {
    /** The shortest that a broker allows. */
    int SESSION_MS = 6_000;

    Member join(String group, TestTopic topic) throws Exception;

    interface Member {
        /** The value of every record that it has been given, in that order. Fails if the member has. */
        List<String> values() throws Exception;

        void leave() throws Exception;

        /** It falls silent without a word to the group. May be called again. */
        void kill() throws Exception;
    }
}

package io.tideline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsageTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                               | Commands:
            topic                            | describe
            topc                             | Did you mean: tideline topic
            topic create                     | NAME
            topic create t -p 0              | at least 1
            topic create t -p many           | 'many' is not an int
            topic alter t                    | Say what to change
            topic trim t                     | --offset
            topic list -b localhost          | host:port
            topic list --format yaml         | yaml
            -X clent.id=x topic list -X z=1  | Did you mean 'client.id'?
            produce t -K : --format json     | -K does not go with
            produce t --acks 2               | acks cannot be '2'
            consume t -o @yesterday          | is not a time
            consume t -n -1                  | at least 0
            consume t -f %k%z                | at character 3
            consume t -f %v --format json    | -f does not go with
            consume t --until soon           | option '--until': 'soon' is not
            consume t --last 0               | from 1 to 1000000
            consume t --last 1000001         | from 1 to 1000000
            consume t --last 5 -g g          | --last does not go with -g
            mirror plan                      | --from
            mirror plan --from kafka         | host:port
            mirror create --from k:1         | NAME
            mirror plan --from k:1 --topics *         | regular expression
            mirror create m --from k:1 --throttle 5   | at least 64KiB
            mirror status m --watch --wait   | Give one of them
            mirror promote m --topics (      | regular expression
            bench --duration 5               | such as 30s
            dev --brokers 0                  | from 1 to 100
            dev --port 65500                 | --port must be
            dev -X broker.id=7               | dev chooses broker.id
            dev -X num.partition=7           | Did you mean 'num.partitions'?
            """)
    void badUsageExitsWithTwoAndSaysWhatIsWrong(String arguments, String advice) {
        Run run = run(arguments);
        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(advice).doesNotContain("Exception", "\tat ");
        assertThat(run.out()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--help",
                "dev kill -h",
                "topic create --help",
                "consume -h",
                "log dump -h",
                "bench -h",
                "mirror create -h"
            })
    void helpGoesToStandardOutput(String arguments) {
        Run run = run(arguments);
        assertThat(run.exitCode()).isZero();
        assertThat(run.out()).startsWith("Usage: tideline");
    }

    @Test
    void aMissingFileIsAFailure() {
        assertThat(run("server no-such.properties"))
                .isEqualTo(new Run(1, "", "tideline: no-such.properties does not exist.\n"));
    }

    private static Run run(String arguments) {
        return arguments.isEmpty() ? Run.of() : Run.of((Object[]) arguments.split(" ", -1));
    }
}

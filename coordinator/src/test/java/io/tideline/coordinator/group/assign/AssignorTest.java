package io.tideline.coordinator.group.assign;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.model.TopicId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AssignorTest {
    private static final int SEEDS = 300;

    @Test
    void everyPartitionGoesToOneSubscriberAndThenStays() {
        for (Assignor assignor : Assignor.values()) {
            for (int seed = 0; seed < SEEDS; seed++) {
                Random random = new Random(seed);
                List<Claim> claims = claims(random, topics(random, 5, 12), 1 + random.nextInt(8), 0.6);

                var shares = assignor.assign(claims);

                assertEachOnce(claims, shares);
                assertThat(assignor.assign(having(claims, shares)))
                        .as("%s, seed %d", assignor, seed)
                        .isEqualTo(shares);
            }
        }
    }

    @Test
    void noAssignmentIsMoreEvenWhateverTheSubscriptions() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            List<Claim> claims = claims(random, topics(random, 4, 3), 2 + random.nextInt(4), 0.5);

            int squares = Assignor.UNIFORM.assign(claims).stream()
                    .mapToInt(share -> share.size() * share.size())
                    .sum();

            assertThat(squares).as("seed %d", seed).isEqualTo(leastSumOfSquares(claims));
        }
    }

    @Test
    void equalSubscriptionsMoveNoMoreThanBalanceDemands() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            List<TopicShape> topics = topics(random, 4, 20);
            int members = 1 + random.nextInt(9);
            List<Claim> claims = IntStream.range(0, members)
                    .mapToObj(i -> new Claim(topics, new ArrayList<>()))
                    .toList();
            List<PartitionId> all = partitionsOf(topics);
            for (PartitionId partition : all) {
                int owner = random.nextInt(1 + random.nextInt(members + 1));
                if (owner < members) {
                    claims.get(owner).previous().add(partition);
                }
            }
            List<Integer> had = claims.stream()
                    .map(claim -> claim.previous().size())
                    .sorted(Comparator.reverseOrder())
                    .toList();
            int excess = IntStream.range(0, members)
                    .map(rank ->
                            Math.max(0, had.get(rank) - all.size() / members - (rank < all.size() % members ? 1 : 0)))
                    .sum();

            assertThat(moved(claims, Assignor.UNIFORM.assign(claims)))
                    .as("seed %d", seed)
                    .isEqualTo(excess);
        }
    }

    @Test
    void aNewcomerTakesFromEveryTopic() {
        List<TopicShape> topics = List.of(topic(1, 4), topic(2, 8));

        var shares =
                Assignor.UNIFORM.assign(List.of(new Claim(topics, partitionsOf(topics)), new Claim(topics, List.of())));

        assertThat(shares.get(1)).extracting(id -> id.topic().low()).containsExactly(1L, 1L, 2L, 2L, 2L, 2L);
    }

    @Test
    void rangeKeepsEqualNumbersTogetherAndMovesOnlyWhatANewcomerTakes() {
        List<TopicShape> topics = List.of(topic(1, 12), topic(2, 12), topic(3, 12));
        List<Claim> claims = new ArrayList<>();
        for (int members = 1; members <= 13; members++) {
            claims.add(0, new Claim(topics, List.of()));

            var shares = Assignor.RANGE.assign(claims);

            for (NavigableSet<PartitionId> share : shares) {
                long numbers =
                        share.stream().map(PartitionId::partition).distinct().count();
                assertThat(share).hasSize(3 * (int) numbers);
                assertThat(numbers).isBetween(12L / members, 12L / members + 1);
            }
            assertThat(moved(claims, shares))
                    .isEqualTo(members == 1 ? 0 : shares.get(0).size());
            claims = having(claims, shares);
        }
    }

    @Test
    void hundredsOfMembersShareThousandsOfPartitions() {
        for (double interest : new double[] {1, 0.1}) {
            Random random = new Random(1);
            List<TopicShape> topics =
                    IntStream.range(0, 200).mapToObj(i -> topic(i, 25)).toList();
            List<Claim> claims = claims(random, topics, 500, interest);

            var shares = Assignor.UNIFORM.assign(claims);

            assertEachOnce(claims, shares);
            assertThat(shares).allMatch(share -> share.size() == 10);
        }
    }

    private static void assertEachOnce(List<Claim> claims, List<NavigableSet<PartitionId>> shares) {
        Set<TopicShape> subscribed = new HashSet<>();
        for (int member = 0; member < claims.size(); member++) {
            List<TopicShape> topics = claims.get(member).topics();
            subscribed.addAll(topics);
            assertThat(shares.get(member))
                    .allMatch(id -> topics.stream().anyMatch(topic -> topic.id().equals(id.topic())));
        }
        assertThat(shares.stream().flatMap(Set::stream).sorted().toList())
                .isEqualTo(
                        partitionsOf(List.copyOf(subscribed)).stream().sorted().toList());
    }

    /** By trying every way to load the members. */
    private static int leastSumOfSquares(List<Claim> claims) {
        Map<TopicShape, List<Integer>> audiences = new HashMap<>();
        for (int member = 0; member < claims.size(); member++) {
            for (TopicShape topic : claims.get(member).topics()) {
                audiences.computeIfAbsent(topic, first -> new ArrayList<>()).add(member);
            }
        }
        Set<List<Integer>> loads = Set.of(claims.stream().map(claim -> 0).toList());
        for (var audience : audiences.entrySet()) {
            for (int partition = 0; partition < audience.getKey().partitions(); partition++) {
                Set<List<Integer>> next = new HashSet<>();
                for (List<Integer> load : loads) {
                    for (int member : audience.getValue()) {
                        List<Integer> more = new ArrayList<>(load);
                        more.set(member, more.get(member) + 1);
                        next.add(more);
                    }
                }
                loads = next;
            }
        }
        return loads.stream()
                .mapToInt(load -> load.stream().mapToInt(n -> n * n).sum())
                .min()
                .orElseThrow();
    }

    private static int moved(List<Claim> claims, List<NavigableSet<PartitionId>> shares) {
        return IntStream.range(0, claims.size())
                .map(member -> (int) claims.get(member).previous().stream()
                        .filter(id -> !shares.get(member).contains(id))
                        .count())
                .sum();
    }

    /** What they had is lopsided, overlaps, and names partitions that are gone. */
    private static List<Claim> claims(Random random, List<TopicShape> topics, int members, double interest) {
        List<Claim> claims = new ArrayList<>();
        for (int member = 0; member < members; member++) {
            List<PartitionId> previous = new ArrayList<>();
            for (int i = random.nextBoolean() ? 0 : random.nextInt(30); i > 0; i--) {
                TopicShape topic = topics.get(random.nextInt(topics.size()));
                previous.add(new PartitionId(topic.id(), random.nextInt(topic.partitions() + 1)));
            }
            claims.add(new Claim(
                    topics.stream()
                            .filter(topic -> random.nextDouble() < interest)
                            .toList(),
                    previous));
        }
        return claims;
    }

    private static List<Claim> having(List<Claim> claims, List<NavigableSet<PartitionId>> shares) {
        List<Claim> next = new ArrayList<>();
        for (int member = 0; member < claims.size(); member++) {
            next.add(new Claim(claims.get(member).topics(), shares.get(member)));
        }
        return next;
    }

    private static List<TopicShape> topics(Random random, int count, int mostPartitions) {
        return IntStream.range(0, count)
                .mapToObj(i -> topic(i, 1 + random.nextInt(mostPartitions)))
                .toList();
    }

    private static TopicShape topic(int id, int partitions) {
        return new TopicShape(new TopicId(1, id), partitions);
    }

    private static List<PartitionId> partitionsOf(List<TopicShape> topics) {
        return topics.stream()
                .flatMap(topic -> IntStream.range(0, topic.partitions()).mapToObj(n -> new PartitionId(topic.id(), n)))
                .toList();
    }
}

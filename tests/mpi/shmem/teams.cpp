// Teams, contexts, active sets, and the calls that only answer.
#include <string>

#include "session.hpp"

using test::next;
using test::previous;
using test::rank;
using test::ranks;

namespace {

long sync_words[SHMEM_SYNC_SIZE];

/// The sum of the members' world numbers, which only the right members can give.
int sum_of_members(shmem_team_t team) {
  static int sum;
  sum = rank();
  CHECK_EQ(shmem_sum_reduce(team, &sum, &sum, 1), 0);
  return sum;
}

void check_members(shmem_team_t team, int start, int stride, int size) {
  CHECK_EQ(shmem_team_n_pes(team), size);
  CHECK_EQ(start + stride * shmem_team_my_pe(team), rank());
  for (int pe = 0; pe < size; ++pe) {
    CHECK_EQ(shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD), start + stride * pe);
    CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, start + stride * pe, team), pe);
  }
  CHECK_EQ(shmem_team_translate_pe(team, size, SHMEM_TEAM_WORLD), -1);
  CHECK_EQ(sum_of_members(team), size * start + stride * size * (size - 1) / 2);
  CHECK_EQ(shmem_sync(team), 0);
}

}  // namespace

CASE(queries) {
  int major = 0, minor = 0, flag = -1, level = -1;
  char name[SHMEM_MAX_NAME_LEN];
  shmem_query_initialized(&flag);
  CHECK_EQ(flag, 0);
  const Session session;
  start_pes(0);
  shmem_pcontrol(1, "ignored");
  shmem_info_get_version(&major, &minor);
  shmem_info_get_name(name);
  CHECK(major == 1 && minor == 6 && std::string(name) == SHMEM_VENDOR_STRING);
  CHECK(shmem_my_pe() == rank() && _my_pe() == rank() && shmem_n_pes() == ranks() && _num_pes() == ranks());

  CHECK_EQ(shmem_init_thread(SHMEM_THREAD_SINGLE, &level), 0);
  shmem_query_thread(&flag);
  CHECK_EQ(flag, level);
  shmem_finalize();
  shmem_query_initialized(&flag);
  CHECK_EQ(flag, 1);
}

CASE(every_strided_split) {
  const Session session;
  for (int start = -1; start <= ranks(); ++start) {
    for (int stride = -2; stride <= 2; ++stride) {
      for (int size = 0; size <= ranks(); ++size) {
        bool valid = size == 1 || (size > 1 && stride != 0);
        bool member = false;
        for (int i = 0; i < size; ++i) {
          valid &= start + i * stride >= 0 && start + i * stride < ranks();
          member |= start + i * stride == rank();
        }
        shmem_team_t team = SHMEM_TEAM_WORLD;
        CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, nullptr, 0, &team) == 0, valid);
        CHECK_EQ(team != SHMEM_TEAM_INVALID, valid && member);
        if (team != SHMEM_TEAM_INVALID) check_members(team, start, stride, size);
        shmem_team_destroy(team);
      }
    }
  }
}

CASE(rows_and_columns) {
  const Session session;
  const shmem_team_config_t three{3};
  for (int width = 1; width <= ranks() + 1; ++width) {
    shmem_team_t row, column;
    CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, width, &three, SHMEM_TEAM_NUM_CONTEXTS, &row, &three, 0, &column),
             0);
    const int x = rank() % width;
    check_members(row, rank() - x, 1, std::min(width, ranks() - rank() + x));
    check_members(column, x, width, (ranks() - x + width - 1) / width);
    for (shmem_team_t team : {row, column}) {
      shmem_team_config_t config{-1};
      CHECK_EQ(shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
      CHECK_EQ(config.num_contexts, team == row ? 3 : 0);
    }
  }
}

CASE(a_split_counts_in_its_parents_numbering) {
  const Session session;
  shmem_team_t backwards, child;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, ranks() - 1, -1, ranks(), nullptr, 0, &backwards);
  const int size = (ranks() + 1) / 2;
  shmem_team_split_strided(backwards, 0, 2, size, nullptr, 0, &child);
  CHECK_EQ(child != SHMEM_TEAM_INVALID, (ranks() - 1 - rank()) % 2 == 0);
  if (child != SHMEM_TEAM_INVALID) check_members(child, ranks() - 1, -2, size);
  check_members(SHMEM_TEAM_SHARED, shmem_team_translate_pe(SHMEM_TEAM_SHARED, 0, SHMEM_TEAM_WORLD), 1,
                shmem_team_n_pes(SHMEM_TEAM_SHARED));
}

CASE(invalid_handles_are_answered) {
  const Session session;
  shmem_team_t team = SHMEM_TEAM_WORLD;
  shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  CHECK(shmem_team_my_pe(SHMEM_TEAM_INVALID) == -1 && shmem_team_n_pes(SHMEM_TEAM_INVALID) == -1);
  CHECK(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
  CHECK(shmem_ctx_get_team(ctx, &team) != 0 && team == SHMEM_TEAM_INVALID);
  shmem_ctx_fence(ctx);
  shmem_ctx_quiet(ctx);
  shmem_ctx_session_start(ctx, 0, nullptr, 0);
  shmem_ctx_destroy(ctx);
}

CASE(destroying_a_context_completes_its_session) {
  const Session session;
  int* sum = allocate<int>();
  shmem_ctx_t ctx;
  shmem_team_t team;
  CHECK_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
  CHECK(shmem_ctx_get_team(ctx, &team) == 0 && team == SHMEM_TEAM_WORLD);
  const shmem_ctx_session_config_t config{100};
  shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &config, SHMEM_CTX_SESSION_TOTAL_OPS);
  for (int i = 0; i < 100; ++i) shmem_atomic_add(ctx, sum, i, next());
  shmem_ctx_session_stop(ctx);
  shmem_ctx_destroy(ctx);
  shmem_sync_all();
  CHECK_EQ(*sum, 4950);
}

CASE(active_sets_involve_only_their_members) {
  const Session session;
  int* sum = allocate<int>();
  const int start = rank() % 2;
  const int size = (ranks() - start + 1) / 2;
  for (int round = 0; round <= start; ++round) {  // the two sets make different numbers of calls
    *sum = rank();
    shmem_int_sum_to_all(sum, sum, 1, start, 1, size, nullptr, sync_words);
    CHECK_EQ(*sum, size * start + size * (size - 1));
    shmem_sync(start, 1, size, sync_words);
    shmem_p(sum, -1, start + (rank() / 2 + 1) % size * 2);
    shmem_barrier(start, 1, size, sync_words);
    CHECK_EQ(*sum, -1);
  }
}

CASE(large_collectives_on_variables_and_in_place) {
  const Session session;
  constexpr int count = 20'000;
  static int gathered[4 * count];
  std::fill_n(gathered + rank() * count, count, rank());
  shmem_sync_all();
  shmem_fcollect(SHMEM_TEAM_WORLD, gathered, gathered + rank() * count, count);
  for (int i = 0; i < ranks() * count; ++i) CHECK_EQ(gathered[i], i / count);
  shmem_sync_all();
  shmem_sum_exscan(SHMEM_TEAM_WORLD, gathered, gathered, ranks() * count);
  for (int i = 0; i < ranks() * count; ++i) CHECK_EQ(gathered[i], i / count * rank());
}

extern "C" int generic_names_choose_by_type();

CASE(generic_names_in_c) {
  const Session session;
  CHECK_EQ(generic_names_choose_by_type(), 0);
}

#include "check.h"
#include "connectors/hologres/server.h"

TEST(akv4_password_matches_a_known_one) {
    Str password = hologres_akv4_password(check_arena(), STR("millrace-secret"), STR("cn-hangzhou"),
                                          (CivilDate){2025, 3, 1});
    CHECK_STR(password, "M6erJJVT+mSvKCOia2W1FYyLfbNDUXepw70rzrZ3YMc=");
}

TEST(region_is_read_from_the_endpoint) {
    Str region;
    CHECK(hologres_region_of(STR("hg-cn-abc-cn-hangzhou.hologres.aliyuncs.com"), &region));
    CHECK_STR(region, "cn-hangzhou");
    CHECK(
        hologres_region_of(STR("hg-cn-abc-ap-southeast-1-vpc-st.hologres.aliyuncs.com"), &region));
    CHECK_STR(region, "ap-southeast-1");
    CHECK(!hologres_region_of(STR("hg-cn.hologres.aliyuncs.com"), &region));
    CHECK(!hologres_region_of(STR("a-b-c-d.example.com"), &region));
}

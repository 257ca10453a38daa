collect_ignore = ["third_party_exercises"]

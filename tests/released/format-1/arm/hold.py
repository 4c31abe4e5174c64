def error(rollout) -> float:
    return abs(rollout["elbow"] + 1).mean()

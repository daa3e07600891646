import { declareHooks, declareScenario } from './shop-peer.mts';
import { numbered, SCENARIOS } from './workload.mts';

declareHooks();
for (const name of numbered('scenario', SCENARIOS)) declareScenario(name);
